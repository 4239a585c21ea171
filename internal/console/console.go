// Package console serves the operator's web page. Its files hold no data: the
// page asks the API for that, and so sees only what the operator's token may.
package console

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var files embed.FS

// contentPolicy has the browser load nothing from elsewhere, and refuse to read any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Handler serves the page and its parts below prefix, which ends in a slash.
func Handler(prefix string) http.Handler {
	page, _ := fs.Sub(files, "page") // the name is valid
	server := http.StripPrefix(prefix, http.FileServerFS(page))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		server.ServeHTTP(w, r)
	})
}
