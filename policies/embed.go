// Package policies embeds the Rego that ships with acsd.
package policies

import (
	"embed"
	"io/fs"
)

//go:embed default lib starter
var files embed.FS

var (
	// Default is the policy root that acsd serves when it is given none.
	Default = sub("default")
	// Library holds the packages of data.acsd, as acsd/NAME/*.rego, with their
	// tests. [os.CopyFS] writes out a directory that opa and editors can load.
	Library = sub("lib")
	// Starter is the policy root that acsd init writes.
	Starter = sub("starter")
)

func sub(dir string) fs.FS {
	fsys, _ := fs.Sub(files, dir) // fails only for a malformed name
	return fsys
}
