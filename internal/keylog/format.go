package keylog

import (
	"bytes"
	"fmt"
	"regexp"
)

// Format is how a log's lines hold their keys.
type Format string

// The formats.
const (
	Auto     Format = "auto"
	Keys     Format = "keys"
	Combined Format = "combined"
)

// FormatHelp describes the --log-format flag.
const FormatHelp = "keys (one a line), combined (Apache or nginx), or auto"

// Formats returns the names of the formats.
func Formats() []string { return []string{string(Auto), string(Keys), string(Combined)} }

// A reading is what a line turned out to be.
type reading int

const (
	request    reading = iota
	notARead           // well formed, but not something a cache answers
	unreadable         // not in the format
)

func (f Format) read(text []byte) (key []byte, r reading) {
	if f == Keys {
		return text, request
	}
	return readCombined(text)
}

// readCombined needs only `[time] "METHOD target`, so it also reads the common
// format, logs with added fields, and a line cut off after its request.
func readCombined(text []byte) (key []byte, r reading) {
	before, quoted, found := bytes.Cut(text, []byte(`] "`))
	if !found || !bytes.Contains(before, []byte(" [")) || text[0] == '{' || bytes.Contains(before, []byte(`"`)) {
		return nil, unreadable
	}
	end := closingQuote(quoted)
	method, rest, _ := bytes.Cut(quoted[:end], []byte(" "))
	key = rest
	if i := bytes.LastIndex(rest, []byte(" HTTP/")); i >= 0 {
		key = rest[:i]
	} else if end == len(quoted) { // cut off, perhaps inside the key
		return nil, unreadable
	}
	if m := string(method); m != "GET" && m != "HEAD" || len(key) == 0 {
		return nil, notARead
	}
	return key, request
}

// closingQuote returns where a quoted field ends, or its length if it does not.
func closingQuote(field []byte) int {
	for i := 0; i < len(field); i++ {
		switch field[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(field)
}

var (
	combinedLine = regexp.MustCompile(`^[^"{]* \[[^\]]*\] "[A-Z]+ `)
	// otherLog matches what is certainly a record, and no key.
	otherLog = regexp.MustCompile(`^(\{\s*"|#(Version|Fields):)|(GET|HEAD|POST)\s.*HTTP/\d`)
)

// detect chooses the format from a log's first lines. Reading each record of
// some other log as a key would give a plausible and wrong fit, so it refuses
// anything with several fields.
func detect(sample []line) (Format, error) {
	var records []line
	for _, l := range sample {
		if combinedLine.Match(l.text) {
			return Combined, nil
		}
		if bytes.ContainsAny(l.text, " \t,;") {
			records = append(records, l)
		}
	}
	for _, l := range sample {
		if otherLog.Match(l.text) {
			return "", notKeys(l)
		}
	}
	if 2*len(records) > len(sample) {
		return "", notKeys(records[0])
	}
	return Keys, nil
}

func notKeys(l line) error {
	return fmt.Errorf("line %d has several fields, but is not in the Apache or nginx combined format: %s. "+
		"Extract one key a line (with cut, awk or jq) and pipe that in, or give --log-format keys if each whole line is a key",
		l.number, l.excerpt())
}

func (l line) excerpt() string { return fmt.Sprintf("%.60q", l.text) }
