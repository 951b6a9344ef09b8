// Package openapi holds the OpenAPI definitions that are generated from the
// Recommendation types.
package openapi
