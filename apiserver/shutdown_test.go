package apiserver

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestCallersReconnectOnceShutdownBegins(t *testing.T) {
	shuttingDown := make(chan struct{})
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(withClosing(http.NotFoundHandler(), shuttingDown))
	server.EnableHTTP2 = true
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.StartTLS()
	defer server.Close()
	connectionsAfterReads := func() int32 {
		for range 20 {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
			if err != nil {
				t.Fatal(err)
			}
			reply, err := server.Client().Do(request)
			if err != nil {
				t.Fatal(err)
			}
			reply.Body.Close()
		}
		return connections.Load()
	}
	if count := connectionsAfterReads(); count != 1 {
		t.Errorf("%d connections before the shutdown, want 1", count)
	}
	close(shuttingDown)
	if connectionsAfterReads() == 1 {
		t.Error("the caller stayed on its connection")
	}
}
