package machine

import (
	"time"

	"golang.org/x/sys/windows"
)

// CPUTime returns the processor time that the process has used.
func CPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // fails only on a bad handle
	span := func(t windows.Filetime) time.Duration {
		return (time.Duration(t.HighDateTime)<<32 + time.Duration(t.LowDateTime)) * 100
	}
	return span(kernel) + span(user)
}
