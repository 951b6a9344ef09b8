package fakedatadog

import (
	"net/http"
	"net/http/httptest"
)

// RoundTrip answers in memory, so that a client on a fake clock needs no socket.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
