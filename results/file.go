package results

import (
	"encoding/json"
	"fmt"
	"io"
)

// format is the version of the file that this build writes, and the newest it reads.
const format = 1

// File is a result file: one run, its repeats, or the variants of a comparison.
type File struct {
	Runs []Run `json:"runs"`
}

type fileFields File

type versioned struct {
	Format int `json:"format"`
	fileFields
}

// Write writes the file as JSON.
func (f *File) Write(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetIndent("", " ")
	e.SetEscapeHTML(false)
	if err := e.Encode(versioned{format, fileFields(*f)}); err != nil {
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}

// Variants groups the runs by label, in the order that labels first appear.
func (f *File) Variants() [][]Run {
	var variants [][]Run
	place := map[string]int{}
	for _, r := range f.Runs {
		i, ok := place[r.Label]
		if !ok {
			i, place[r.Label] = len(variants), len(variants)
			variants = append(variants, nil)
		}
		variants[i] = append(variants[i], r)
	}
	return variants
}
