// Package secret keeps passwords out of output.
package secret

import "regexp"

// Mark stands where a secret was.
const Mark = "REDACTED"

// These match more than a URL parser would, since a mistyped URL is the one
// that gets quoted in an error.
var (
	login      = regexp.MustCompile(`(?s)(:/+).*@`)
	bareLogin  = regexp.MustCompile(`(?s)^[^/]*:.*@`)
	afterQuery = regexp.MustCompile(`(?s)(:/.*?\?).*`)
)

// Redact removes the login and the query from one value that may be a URL.
func Redact(value string) string {
	if login.MatchString(value) {
		value = login.ReplaceAllString(value, "${1}"+Mark+"@")
	} else {
		value = bareLogin.ReplaceAllString(value, Mark+"@")
	}
	return afterQuery.ReplaceAllString(value, "${1}"+Mark)
}
