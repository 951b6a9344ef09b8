// Package netfault words the failure of an HTTP call for a status or a log.
package netfault

import (
	"errors"
	"fmt"
	"net"
	"net/url"
)

// Cause leaves out the URL, which may be long or secret, and the local port,
// which would make each repeat of one failure a new status to write.
func Cause(err error) error {
	if inDNS, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("cannot resolve " + inDNS.Name)
	}
	if onSocket, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%s: %w", onSocket.Op, onSocket.Err)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
