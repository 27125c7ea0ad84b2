//go:build !unix

package httpcache

import "net"

// isQuiet cannot tell here, so a connection closed while idle fails its next request.
func isQuiet(net.Conn) bool { return true }
