package scenarios

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cacheload/cacheload/internal/human"
	"github.com/cacheload/cacheload/internal/keylog"
	"github.com/cacheload/cacheload/internal/workload"
)

// fitKeys takes keys and alpha from the log, unless they were given beside it.
func (s *Spec) fitKeys() error {
	fromLog := func(name string) bool {
		return !s.Given(name) || s.sources[name].layer < s.sources["keys-from"].layer
	}
	if s.names = nil; len(s.KeysFrom) == 0 || !fromLog("keys") && !fromLog("alpha") && !s.has(namedKeys) {
		return nil
	}
	id := s.LogFormat + "\x00" + strings.Join(s.KeysFrom, "\x00")
	fit, err := s.inputs.logs.get(id, func() (*keylog.Summary, error) {
		return keylog.Summarise(s.KeysFrom, keylog.Format(s.LogFormat), os.Stdin)
	})
	if err == nil && fit.Alpha == nil && (fromLog("alpha") || !s.has(namedKeys)) {
		err = errors.New("no key is requested twice, so there is no popularity to fit; use a longer log, or give --keys and --alpha")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.sources["keys-from"].name("keys-from"), err)
	}
	if fromLog("alpha") {
		s.Alpha = *fit.Alpha
	}
	if fit.Alpha != nil {
		s.logWarnings = fit.Warnings
	}
	if s.has(namedKeys) {
		s.names, _ = s.inputs.names.get(id, func() ([]string, error) { return fit.Ranked(), nil })
	}
	switch {
	case fromLog("keys") && s.names != nil:
		s.Keys = uint64(len(s.names))
	case fromLog("keys"):
		s.Keys = *fit.Keys
	case s.names != nil && s.Keys > uint64(len(s.names)):
		return s.refuse("keys", "the log's own keys are sent, and it has only %s; lower it, or leave it out", human.Count(len(s.names)))
	}
	return nil
}

// keyName returns the text of a key: a log's own, or else its rank.
func (s *Spec) keyName(key uint64) string {
	switch {
	case key == workload.HotKey && s.HotKey != "":
		return s.HotKey
	case s.names != nil:
		return s.names[max(key, 1)-1]
	}
	return strconv.FormatUint(key, 10)
}

// hotRank returns the rank that has the hot key's text, or zero if none has.
func (s *Spec) hotRank() uint64 {
	name := s.keyName(workload.HotKey)
	switch rank, _ := strconv.ParseUint(name, 10, 64); {
	case s.HotShare == 0 || !s.has(namedKeys):
	case s.names != nil:
		return uint64(slices.Index(s.names, name) + 1)
	case strconv.FormatUint(rank, 10) == name:
		return rank
	}
	return 0
}

// keysArePaths reports whether the keys are the paths of an access log.
func (s *Spec) keysArePaths() bool {
	return s.names != nil && !slices.ContainsFunc(s.names, func(name string) bool { return !strings.HasPrefix(name, "/") })
}
