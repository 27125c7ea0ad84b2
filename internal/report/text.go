package report

import (
	"fmt"
	"io"

	"github.com/cacheload/cacheload/results"
)

// A page is a format that reads from top to bottom. None of its lists is empty.
type page interface {
	headline(string)
	paragraph(string)
	preformatted([]string)
	facts([]fact)
	table(table)
	checks([]check)
	warnings([]string)
}

func unlessEmpty[T any](write func([]T), list []T) {
	if len(list) > 0 {
		write(list)
	}
}

// Table writes the report for a terminal.
func Table(w io.Writer, f *results.File, colour bool) error {
	t := &terminal{colour: colour}
	compose(t, f)
	return t.flush(w)
}

func compose(p page, f *results.File) {
	composeRun(p, f.Runs)
	unlessEmpty(p.checks, checks(f))
	unlessEmpty(p.warnings, Warnings(f))
}

func composeRun(p page, repeats []results.Run) {
	r := worst(repeats)
	p.headline(r.story())
	if len(repeats) > 1 {
		p.paragraph(fmt.Sprintf("That and the details below are from seed %s, the worst of these %d runs:", r.spec.Text("seed"), len(repeats)))
		p.table(repeatsTable(repeats))
	}
	p.table(r.outcomes())
	unlessEmpty(p.facts, r.figures())
	unlessEmpty(p.preformatted, r.sparklines())
	unlessEmpty(p.facts, r.setup())
}
