package keylog_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cacheload/cacheload/internal/keylog"
	"github.com/cacheload/cacheload/internal/testenv"
)

func read(text string) (*keylog.Summary, error) {
	return keylog.Summarise([]string{"-"}, keylog.Auto, strings.NewReader(text))
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

const accessLog = `1.2.3.4 - - [17/May/2015:10:05:03 +0000] "GET /a?x=1 HTTP/1.1" 200 7 "-" "Mozilla/5.0 (X11)"
::1 - frank [17/May/2015:10:05:04 +0000] "HEAD /a?x=1 HTTP/2.0" 200 0
site:80 1.2.3.4 - - [17/May/2015:10:05:05 +0000] "GET /a?x=\"2\" HTTP/1.1" 404 7 "-" "-" 0.002
1.2.3.4 - - [17/May/2015:10:05:06 +0000] "POST /a?x=1 HTTP/1.1" 200 7 "-" "-"
1.2.3.4 - - [17/May/2015:10:05:07 +0000] "-" 400 0 "-" "-"
`

func TestALogAsPeopleSaveItReadsTheSame(t *testing.T) {
	for _, clean := range []string{"café\nb\ncafé\n", accessLog} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{
			clean, utf16, zipped(clean), zipped(utf16), "\ufeff" + clean, strings.TrimSpace(clean),
			strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \n\n"),
		} {
			if s, err := read(text); err != nil || s.Requests != 3 || s.DistinctKeys != 2 || s.Sources[0].Skipped != 0 {
				t.Errorf("%.40q: %+v, %v", text, s, err)
			}
		}
	}
}

func TestALineCutOffInsideItsKeyIsSkippedAloud(t *testing.T) {
	s, err := read(accessLog + `1.2.3.4 - - [17/May/2015:10:05:08 +0000] "GET /a?x`)
	if err != nil || s.Requests != 3 || !strings.Contains(s.Warnings[0], "line 6") {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestBadLogsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no requests",
		"\n \n":                                "no requests",
		"a\n\x7fELF\x02\x01":                   "line 2 has the byte 0x02",
		"a\rb\ra\r":                            "carriage return",
		zipped(accessLog)[:60]:                 "cut off",
		"a\n" + strings.Repeat("x", 2<<20):     "line 2 is over the limit",
		"time,key\n1,a\n2,a\n":                 "--log-format keys",
		accessLog + "oops\noops\n":             "starting with line 6",
		strings.Repeat("a\n", 200) + accessLog: "line 201 is from an access log",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v, want %q", text, err, want)
		}
	}
}

func TestRealLogs(t *testing.T) {
	for name, want := range map[string][2]int64{"web12.keys.txt": {95607, 13756}, "apache-combined.log.gz": {9994, 1496}} {
		s, err := keylog.Summarise([]string{testenv.Data(t, name)}, keylog.Auto, nil)
		if err != nil || [2]int64{s.Requests, s.DistinctKeys} != want || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "not Zipf-shaped") {
			t.Errorf("%s: %+v, %v", name, s, err)
		}
	}
}

func TestOtherRealLogsAreNeverReadAsKeys(t *testing.T) {
	for _, name := range []string{"aws-alb.log", "caddy.jsonl", "cloudflare-logpush.jsonl", "cloudfront-w3c.log", "meta-kvcache.csv", "redis-monitor.txt"} {
		if s, err := keylog.Summarise([]string{testenv.Data(t, name)}, keylog.Auto, nil); err == nil {
			t.Errorf("%s was read: %+v", name, s)
		}
	}
}

func FuzzSummarise(f *testing.F) {
	for _, seed := range []string{accessLog, "a\nb\n", zipped("a\na\n"), `x [t] "GET \`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := read(text); err == nil && (s.DistinctKeys < 1 || s.DistinctKeys > s.Requests) {
			t.Errorf("%d keys in %d requests", s.DistinctKeys, s.Requests)
		}
	})
}
