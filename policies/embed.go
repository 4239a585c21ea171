// Package policies embeds the Rego that ships with acsd.
package policies

import (
	"embed"
	"io/fs"
)

//go:embed default lib
var files embed.FS

var (
	// Default is the policy root that acsd serves when it is given none.
	Default = sub("default")
	// Library holds the packages of data.acsd.
	Library = sub("lib")
)

func sub(dir string) fs.FS {
	fsys, _ := fs.Sub(files, dir) // fails only for a malformed name
	return fsys
}
