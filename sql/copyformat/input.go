package copyformat

import (
	"io"

	"dowse/sql/sqlerr"
)

// input is a window on the source that grows to hold a whole row.
type input struct {
	source io.Reader
	buffer []byte
	// window is the part of buffer that has been read and not yet consumed.
	window   []byte
	consumed int64
	// err is why the window cannot grow: io.EOF, or a failure.
	err error
}

// has reports whether the window holds n bytes, reading if it must. Reading may
// move the window, so callers keep offsets into it.
func (in *input) has(n int) bool { return n <= len(in.window) || in.fill(n) }

func (in *input) fill(n int) bool {
	if n > MaxRowBytes {
		in.err = sqlerr.New(sqlerr.ProgramLimitExceeded, "a row of COPY data is longer than %d MB", MaxRowBytes>>20)
	}
	for in.err == nil && len(in.window) < n {
		if len(in.window) == cap(in.window) {
			if 2*len(in.window) >= len(in.buffer) {
				in.buffer = make([]byte, max(2*len(in.buffer), 64<<10))
			}
			in.window = in.buffer[:copy(in.buffer, in.window)]
		}
		var read int
		read, in.err = in.source.Read(in.window[len(in.window):cap(in.window)])
		in.window = in.window[:len(in.window)+read]
	}
	return n <= len(in.window)
}

// peek returns the byte at an offset, or 0 past the end of the source.
func (in *input) peek(offset int) byte {
	if !in.has(offset + 1) {
		return 0
	}
	return in.window[offset]
}

// take consumes n bytes, which are valid until the window next grows.
func (in *input) take(n int) []byte {
	taken := in.window[:n:n]
	in.window = in.window[n:]
	in.consumed += int64(n)
	return taken
}

// failure returns the error that stopped the reading, or nil at a plain end.
func (in *input) failure() error {
	if in.err == io.EOF {
		return nil
	}
	return in.err
}

// discardRest reads the source to its end, where its sender may yet report a failure.
func (in *input) discardRest() error {
	for in.window = in.buffer[:0]; in.has(1); {
		in.window = in.buffer[:0]
	}
	return in.failure()
}
