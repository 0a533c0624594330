// Package bounded keeps what comes from outside within a size.
package bounded

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// Buffer collects up to Limit bytes. A write that exceeds that fails, and so do all after it.
type Buffer struct {
	Limit int
	// Drain drops such writes instead, for a source that would block once it is no longer read.
	Drain bool

	kept       bytes.Buffer
	overflowed bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.overflowed = b.overflowed || b.kept.Len()+len(p) > b.Limit
	switch {
	case !b.overflowed:
		return b.kept.Write(p)
	case b.Drain:
		return len(p), nil
	}
	return 0, b.Err()
}

// Bytes returns what was kept.
func (b *Buffer) Bytes() []byte { return b.kept.Bytes() }

// Err states the limit if it was exceeded, and is nil otherwise.
func (b *Buffer) Err() error {
	switch {
	case !b.overflowed:
		return nil
	case b.Limit%(1<<20) == 0:
		return fmt.Errorf("more than the limit of %d MiB", b.Limit>>20)
	}
	return fmt.Errorf("more than the limit of %d KiB", b.Limit>>10)
}

// ReadAll is io.ReadAll that fails beyond limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	buffer := &Buffer{Limit: limit}
	_, err := io.Copy(buffer, r)
	return buffer.Bytes(), err
}

// Join is strings.Join for a message: it names the first ten items, and counts the others.
func Join(items []string, separator string) string {
	const most = 10
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], separator), len(items)-most)
	}
	return strings.Join(items, separator)
}
