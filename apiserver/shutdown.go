package apiserver

import "net/http"

// withClosing has each reply close its connection once shutdown has begun, which
// for HTTP/2 is a GOAWAY. kube-apiserver would otherwise stay on its connection to
// this pod through the shutdown delay, and a request at its end would be refused.
func withClosing(next http.Handler, shuttingDown <-chan struct{}) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-shuttingDown:
			w.Header().Set("Connection", "close")
		default:
		}
		next.ServeHTTP(w, request)
	})
}
