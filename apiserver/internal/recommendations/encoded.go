package recommendations

import (
	"bytes"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// encodedOnce is an event's object. However many watches send it, it is encoded once in each format.
type encodedOnce struct {
	*v1alpha1.Recommendation
	formats sync.Map // of func() ([]byte, error), by runtime.Identifier
}

var _ runtime.CacheableObject = (*encodedOnce)(nil)

// GetObject returns a copy, because an encoder writes the kind into it.
func (e *encodedOnce) GetObject() runtime.Object { return new(*e.Recommendation) }

// CacheEncode implements runtime.CacheableObject.
func (e *encodedOnce) CacheEncode(format runtime.Identifier, encode func(runtime.Object, io.Writer) error, w io.Writer) error {
	encoding, found := e.formats.Load(format)
	if !found {
		encoding, _ = e.formats.LoadOrStore(format, sync.OnceValues(func() ([]byte, error) {
			var buffer bytes.Buffer
			err := encode(e.GetObject(), &buffer)
			return buffer.Bytes(), err
		}))
	}
	encoded, err := encoding.(func() ([]byte, error))()
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}
