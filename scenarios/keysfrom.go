package scenarios

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/cacheload/cacheload/internal/keylog"
)

// A fitCache remembers fitted logs, since stdin can be read only once.
type fitCache struct {
	mu   sync.Mutex
	fits map[string]*keylog.Summary
}

// fitKeys takes keys and alpha from the log, unless they were given beside it.
func (s *Spec) fitKeys() error {
	fromLog := func(name string) bool {
		return len(s.KeysFrom) > 0 && (!s.Given(name) || s.sources[name].layer < s.sources["keys-from"].layer)
	}
	if !fromLog("keys") && !fromLog("alpha") {
		return nil
	}
	fit, err := s.fitLog()
	if err != nil {
		return fmt.Errorf("%s: %w", s.sources["keys-from"].name("keys-from"), err)
	}
	if fromLog("keys") {
		s.Keys = *fit.Keys
	}
	if fromLog("alpha") {
		s.Alpha = *fit.Alpha
	}
	s.logWarnings = fit.Warnings
	return nil
}

func (s *Spec) fitLog() (*keylog.Summary, error) {
	if s.fits == nil {
		s.fits = new(fitCache)
	}
	s.fits.mu.Lock()
	defer s.fits.mu.Unlock()
	id := s.LogFormat + "\x00" + strings.Join(s.KeysFrom, "\x00")
	if fit := s.fits.fits[id]; fit != nil {
		return fit, nil
	}
	fit, err := keylog.Summarise(s.KeysFrom, keylog.Format(s.LogFormat), os.Stdin)
	if err != nil {
		return nil, err
	}
	if fit.Alpha == nil {
		return nil, errors.New("no key is requested twice, so there is no popularity to fit; use a longer log, or give --keys and --alpha")
	}
	if s.fits.fits == nil {
		s.fits.fits = map[string]*keylog.Summary{}
	}
	s.fits.fits[id] = fit
	return fit, nil
}
