package scenarios

import (
	"fmt"
	"strings"

	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/internal/suggest"
)

// A targetKind is a kind of target, or a set of them.
type targetKind uint8

const (
	memoryTarget targetKind = 1 << iota
	redisTarget
	nullTarget

	cacheAside = memoryTarget | redisTarget
	anyTarget  = cacheAside | nullTarget
)

func kindOf(target string) targetKind {
	switch {
	case target == "memory":
		return memoryTarget
	case target == "null":
		return nullTarget
	case strings.HasPrefix(target, "redis://"):
		return redisTarget
	}
	return 0
}

func checkTarget(target string) error {
	switch kindOf(target) {
	case 0:
		return fmt.Errorf("must be memory, null or redis://HOST:PORT%s", suggest.Nearest(target, []string{"memory", "null"}))
	case redisTarget:
		return store.CheckRedisURL(target)
	}
	return nil
}

func (s *Spec) applies(o option) bool {
	if o.Name == "event-at" && s.Scenario == steady {
		return false
	}
	return o.targets&kindOf(s.Target) != 0
}
