package keylog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cacheload/cacheload/internal/human"
)

// Source says how one log was read.
type Source struct {
	Name     string `json:"name"`
	Format   Format `json:"format"`
	Requests int64  `json:"requests"`
	// NotReads counts requests other than GET and HEAD.
	NotReads int64 `json:"not_reads"`
	// Skipped counts lines that were not in the format.
	Skipped int64 `json:"skipped"`

	guessed      bool // the format was not given
	firstSkipped string
}

// A counter adds up the requests for each key, over any number of logs.
type counter struct {
	place  map[string]int
	counts []int64
}

// sampleLines is how many lines decide a log's format.
const sampleLines = 100

func (c *counter) addFile(path string, format Format, stdin io.Reader) (Source, error) {
	source, r := Source{Name: "stdin", Format: format, guessed: format == Auto}, stdin
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return source, err
		}
		defer func() { _ = f.Close() }()
		source.Name, r = path, f
	}
	if err := c.add(&source, r); err != nil {
		return source, fmt.Errorf("%s: %w", source.Name, err)
	}
	return source, nil
}

func (c *counter) add(s *Source, r io.Reader) error {
	var sample []line
	settle := func() (err error) {
		if s.Format, err = detect(sample); err == nil {
			for _, l := range sample {
				c.addLine(s, l)
			}
		}
		return err
	}
	for l, err := range lines(r) {
		switch {
		case err != nil:
		case s.Format != Auto:
			err = c.addChecked(s, l)
		default:
			if sample = append(sample, line{l.number, bytes.Clone(l.text)}); len(sample) == sampleLines {
				err = settle()
			}
		}
		if err != nil {
			return err
		}
	}
	if s.Format == Auto {
		if err := settle(); err != nil {
			return err
		}
	}
	// One line may be a title or cut off. A tenth of them is another format.
	if s.Skipped > 1 && s.Skipped*10 > s.Requests+s.NotReads+s.Skipped {
		return errors.New(s.skippedLines() + " Remove them, or give --log-format keys if each whole line is a key")
	}
	return nil
}

// addChecked stops at an access log that begins in the middle of a list of keys.
func (c *counter) addChecked(s *Source, l line) error {
	if s.Format == Keys && s.guessed && bytes.Contains(l.text, []byte(" HTTP/")) {
		return fmt.Errorf("line %d is from an access log, but the lines before it were keys: %s. "+
			"Give --log-format combined or keys", l.number, l.excerpt())
	}
	c.addLine(s, l)
	return nil
}

func (c *counter) addLine(s *Source, l line) {
	switch key, r := s.Format.read(l.text); r {
	case notARead:
		s.NotReads++
	case unreadable:
		if s.Skipped++; s.Skipped == 1 {
			s.firstSkipped = fmt.Sprintf("line %d: %s", l.number, l.excerpt())
		}
	case request:
		s.Requests++
		i, seen := c.place[string(key)]
		if !seen {
			i = len(c.counts)
			c.place[string(key)], c.counts = i, append(c.counts, 0)
		}
		c.counts[i]++
	}
}

func (s *Source) skippedLines() string {
	return fmt.Sprintf("%s not in the combined format, starting with %s.", human.Plural(s.Skipped, "line"), s.firstSkipped)
}
