// Package keylog reads the keys that a real log asked for.
package keylog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 1 << 20

// A line is not blank, and has no space around it. Its text is valid until the next.
type line struct {
	number int64
	text   []byte
}

var gzipMagic = []byte{0x1f, 0x8b}

// lines yields the lines of plain or gzipped text, and stops at the first error.
func lines(r io.Reader) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		text, err := decompress(r)
		if err != nil {
			yield(line{}, err)
			return
		}
		scanner := bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(nil, maxLineBytes+len("\r\n"))
		var l line
		for scanner.Scan() {
			// Files joined end to end keep their byte order marks.
			l = line{l.number + 1, bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))}
			if err := l.checkText(); (err != nil || len(l.text) > 0) && (!yield(l, err) || err != nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(l, fmt.Errorf("line %d is over the limit of 1 MiB; a log has one request a line", l.number+1))
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrChecksum):
			yield(l, fmt.Errorf("the gzip data is cut off or damaged after line %d; copy the file again", l.number))
		case err != nil:
			yield(l, err)
		}
	}
}

func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(gzipMagic)); !bytes.Equal(start, gzipMagic) {
		return buffered, nil
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, errors.New("the gzip data is cut off or damaged; copy the file again")
	}
	return unzipped, nil
}

func (l line) checkText() error {
	for _, b := range l.text {
		switch {
		case b == '\r':
			return fmt.Errorf("line %d has a carriage return inside it; save the log with LF or CRLF line endings", l.number)
		case b < ' ' && b != '\t':
			return fmt.Errorf("line %d has the byte 0x%02x, so it is binary, has colour codes, or is UTF-16 with no byte "+
				"order mark; a log must be plain text, gzipped or not", l.number, b)
		}
	}
	return nil
}
