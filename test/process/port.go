package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// These lie below the ephemeral ports of Linux and macOS, so no outgoing
// connection takes one while its server is starting or restarting.
const (
	firstPort = 20000
	portCount = 12000
)

// ReservePort returns a free TCP port on loopback, which no other Group on this
// machine is given until this one is closed.
func (g *Group) ReservePort() (int, error) {
	loopback := net.IPv4(127, 0, 0, 1)
	var lastErr error
	for range 100 {
		port := firstPort + rand.IntN(portCount)

		// The UDP port of the same number serves as a machine-wide lock that
		// leaves the TCP port free, and is released however this process ends.
		lock, err := net.ListenUDP("udp4", &net.UDPAddr{IP: loopback, Port: port})
		if err != nil {
			lastErr = err
			continue
		}
		probe, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback, Port: port})
		if err != nil {
			lastErr = errors.Join(err, lock.Close())
			continue
		}

		g.mu.Lock()
		g.portLocks = append(g.portLocks, lock)
		g.mu.Unlock()
		return port, probe.Close()
	}
	return 0, fmt.Errorf("finding a free port: %w", lastErr)
}
