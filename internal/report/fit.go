package report

import (
	"fmt"
	"io"

	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/internal/keylog"
)

// Fit writes a log's summary for a terminal.
func Fit(w io.Writer, s *keylog.Summary, colour bool) error {
	t := &terminal{colour: colour}
	t.headline(fmt.Sprintf("%s for %s.", human.Plural(s.Requests, "request"), human.Plural(s.DistinctKeys, "distinct key")))
	var list []fact
	if s.Alpha != nil {
		list = append(list,
			fact{"Alpha", fmt.Sprintf("%.3f (95%% interval %.3f to %.3f, if the log is Zipf-shaped)", *s.Alpha, *s.AlphaLow, *s.AlphaHigh)},
			fact{"Keys", human.Count(*s.Keys) + " would show as many distinct keys in as many requests"})
	}
	list = append(list,
		fact{"Hottest key", human.Percent(s.HottestShare) + " of the requests"},
		fact{"Seen once", human.Percent(s.SeenOnceShare) + " of the distinct keys"})
	for _, source := range s.Sources {
		how := "one key a line"
		if source.Format == keylog.Combined {
			how = fmt.Sprintf("an access log, keyed by path and query, less %s other than GET or HEAD", human.Plural(source.NotReads, "request"))
		}
		list = append(list, fact{"Read", source.Name + " as " + how})
	}
	t.facts(list)
	if s.Alpha != nil {
		t.paragraph(fmt.Sprintf("To use it: cacheload run --keys %d --alpha %g", *s.Keys, *s.Alpha))
	}
	unlessEmpty(t.warnings, s.Warnings)
	return t.flush(w)
}
