package main

import (
	"slices"

	"github.com/cacheload/cacheload/results"
)

var runUsage = usage{
	name: "run",
	about: "Sends requests at a fixed rate, stages the scenario's event, and reports hits, misses and failures. " +
		"Flags override the scenario.",
	examples: `
  cacheload run --scenario cold-start --rate 2000
  cacheload run --scenario hot-key --mitigations singleflight --clock virtual
  cacheload run --scenario cold-start --target redis://127.0.0.1:6379
  cacheload run --scenario cold-start --target 'http://127.0.0.1/{key}?v={gen}'
  cacheload run --keys-from access.log --threshold 'miss.p99<800ms' --out r.json`,
	flags: slices.Concat(without(specFlags(), comparing...), resultFormats.flags()),
}

func runCommand(c console, args []string) error {
	line, err := runUsage.parse(c, args)
	if err != nil {
		return err
	}
	spec, out, err := line.prepare(c)
	if err != nil {
		return err
	}
	resolved, err := spec.Resolve()
	if err != nil {
		return err
	}
	ctx := c.untilInterrupt()
	runs, err := c.run(ctx, resolved.Label(), resolved)
	return out.finish(ctx, &results.File{Command: line.repeatedBy(spec.Flags(comparing...)), Unfinished: len(runs) < spec.Repeat, Runs: runs}, err)
}
