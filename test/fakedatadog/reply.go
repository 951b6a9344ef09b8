package fakedatadog

import (
	"bytes"
	"encoding/json"
	"net/http"
)

// reply is decided under the server's lock, and sent outside it.
type reply struct {
	status  int
	header  http.Header
	body    []byte
	padding int
	// render, if set, gives the status and the body, so that a heavy query holds up no other.
	render func() reply
	// hangUntil, if set, replaces the reply with silence.
	hangUntil <-chan struct{}
}

func rawReply(status int, body string) reply {
	return reply{status: status, header: http.Header{"Content-Type": {"application/json"}}, body: []byte(body)}
}

func jsonReply[Body errorBody | queryBody | timeseriesBody](status int, body Body) reply {
	encoded, err := json.Marshal(body)
	if err != nil {
		return rawReply(http.StatusInternalServerError, err.Error())
	}
	return rawReply(status, string(encoded))
}

type errorBody struct {
	Status string   `json:"status"`
	Code   int      `json:"code"`
	Errors []string `json:"errors"`
}

func errorReply(status int, message string) reply {
	return jsonReply(status, errorBody{Status: "error", Code: status, Errors: []string{message}})
}

func (r reply) send(w http.ResponseWriter, request *http.Request) {
	if r.hangUntil != nil {
		select {
		case <-request.Context().Done():
		case <-r.hangUntil:
		}
		w.WriteHeader(http.StatusGatewayTimeout)
		return
	}
	if r.render != nil {
		rendered := r.render()
		r.status, r.body = rendered.status, rendered.body
	}
	for name, values := range r.header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	w.WriteHeader(r.status)

	// Padding comes first, so that a streaming decoder cannot stop short of it.
	spaces := bytes.Repeat([]byte(" "), min(r.padding, 64<<10))
	for left := r.padding; left > 0; left -= len(spaces) {
		if _, err := w.Write(spaces[:min(left, len(spaces))]); err != nil {
			return
		}
	}
	_, _ = w.Write(r.body) // The client may have gone.
}
