//go:build !linux

package wire

import "net"

// hungUp cannot tell without reading here, so a client's leaving is noticed when
// its statement ends or writes.
func hungUp(net.Conn) bool { return false }

func direct(socket net.Conn) net.Conn { return socket }
