package testenv

import (
	"strconv"
	"testing"

	"github.com/cacheload/cacheload/zipf"
)

// ZipfLog returns a list of keys, one a line.
func ZipfLog(t testing.TB, requests int64, keys uint64, alpha float64) (log []byte) {
	t.Helper()
	law, err := zipf.New(keys, alpha, 1)
	if err != nil {
		t.Fatal(err)
	}
	for i := range requests {
		log = append(strconv.AppendUint(log, law.Key(i), 10), '\n')
	}
	return log
}
