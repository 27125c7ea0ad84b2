package scenarios

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/cacheload/cacheload/internal/warmup"
	"github.com/cacheload/cacheload/target"
)

func (s *Spec) checkEventCommand() error {
	switch {
	case s.EventCommand == "" || !s.has(remoteTarget|httpTarget):
	case s.sources["event-command"].layer == byFile:
		return s.refuse("event-command", "a scenario file runs no commands, since it may be someone else's; give it as a flag")
	case s.Scenario != coldStart:
		return s.refuse("event-command", "is how a cold start loses the cache; add --scenario cold-start")
	}
	return nil
}

// stageLoss has a cold start lose the cache, by the user's command if there is one.
func (st *stage) stageLoss(lose func()) {
	switch {
	case st.spec.Scenario != coldStart:
	case st.spec.EventCommand == "":
		st.Target = withEvent{st.Target, st.spec.EventAt, sync.OnceFunc(lose)}
	default:
		st.stageCommand()
	}
}

// withEvent makes an event happen before any request due at or after its time.
// A timer of its own would race with those requests.
type withEvent struct {
	target.Target
	at   time.Duration
	once func()
}

func (t withEvent) Do(ctx context.Context, req target.Request) target.Result {
	if req.Due >= t.at {
		t.once()
	}
	return t.Target.Do(ctx, req)
}

// stageCommand runs the command beside the requests, which do not wait for it.
func (st *stage) stageCommand() {
	running, end := context.WithCancel(context.Background())
	var command sync.WaitGroup
	var problem string
	st.atZero(func() {
		at := time.Now().Add(st.spec.EventAt)
		command.Go(func() {
			if warmup.Wait(running, at); running.Err() != nil {
				problem = "the run ended before the event command was due"
			} else if err := shell(running, st.spec.EventCommand).Run(); running.Err() != nil {
				problem = "the event command was still running when the run ended"
			} else if err != nil {
				problem = "the event command failed (" + err.Error() + ")"
			}
		})
	})
	st.atEnd(func(context.Context) {
		end()
		command.Wait()
		st.inconclusive = problem
	})
}

// shell sends the command's output to stderr, since stdout may be JSON.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/C", line)
	}
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd
}
