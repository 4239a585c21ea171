// Package api embeds the description of acsd's HTTP interface.
package api

import _ "embed" // for the directive below

// OpenAPI is the OpenAPI 3.1 document that the server serves.
//
//go:embed openapi.yaml
var OpenAPI []byte
