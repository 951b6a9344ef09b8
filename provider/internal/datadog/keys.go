package datadog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxKeyBytes = 4096

// Key is an API or application key. It is safe for concurrent use.
type Key struct {
	path string // empty for a fixed key

	mutex sync.Mutex
	value string
}

// FixedKey returns a key that never changes.
func FixedKey(text string) (*Key, error) {
	value, err := parseKey(text)
	if err != nil {
		return nil, err
	}
	return &Key{value: value}, nil
}

// KeyFile returns a key that follows a file.
func KeyFile(path string) (*Key, error) {
	value, err := readKey(path)
	if err != nil {
		return nil, err
	}
	return &Key{path: path, value: value}, nil
}

// Current returns the key. A file is read each time, which costs far less than
// the request that follows and cannot miss the kubelet's swap of symlinks. If
// the file has become unusable, the last good key comes with the error. A nil Key is empty.
func (k *Key) Current() (string, error) {
	if k == nil {
		return "", nil
	}
	if k.path == "" {
		return k.value, nil
	}
	value, err := readKey(k.path)
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if err == nil {
		k.value = value
	}
	return k.value, err
}

// IsAccessToken reports whether the key is a personal or service access token,
// which stands in the application key's place and needs no API key.
func (k *Key) IsAccessToken() bool {
	value, _ := k.Current() // it is the last good key even with an error
	return strings.HasPrefix(value, "ddpat_") || strings.HasPrefix(value, "ddsat_")
}

func readKey(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	// Windows tools start a file with a byte order mark, and some write UTF-16.
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxKeyBytes+1))
	if err != nil {
		return "", err
	}
	value, err := parseKey(string(text))
	if err != nil {
		return "", fmt.Errorf("%s %w", path, err)
	}
	return value, nil
}

func parseKey(text string) (string, error) {
	value := strings.TrimSpace(text)
	isForeign := func(char rune) bool { return char <= ' ' || char > '~' || strings.ContainsRune(`"'=`, char) }
	switch {
	case value == "":
		return "", errors.New("is empty; put the key in it")
	case len(text) > maxKeyBytes || strings.ContainsFunc(value, isForeign):
		return "", errors.New("holds more than a key; leave only the key, with no name, quotes, comment or base64 encoding")
	}
	return value, nil
}
