package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cacheload/cacheload/internal/fault"
	"github.com/cacheload/cacheload/internal/outfile"
	"github.com/cacheload/cacheload/internal/report"
	"github.com/cacheload/cacheload/results"
	"github.com/cacheload/cacheload/scenarios"
)

type renderer func(io.Writer, *results.File) error

func renderJSON(w io.Writer, f *results.File) error { return f.Write(w) }

var byExtension = map[string]renderer{
	".json": renderJSON,
	".html": report.HTML,
	".svg":  report.SVG,
	".md":   report.Markdown,
	".xml":  report.JUnit,
	".csv":  report.CSV,
	".hlog": report.IntervalLog,
	".txt":  func(w io.Writer, f *results.File) error { return report.Table(w, f, false) },
}

var formats = []string{"table", "json", "markdown", "csv"}

func extensions() string { return strings.Join(slices.Sorted(maps.Keys(byExtension)), " ") }

func outputFlags() []scenarios.Option {
	return []scenarios.Option{
		{Name: "format", Arg: "NAME", Default: "table", Group: "Output", Help: "what goes to stdout: " + strings.Join(formats, ", ")},
		{Name: "out", Arg: "FILE", List: true, Group: "Output", Help: "also write a file, by its extension: " + extensions()},
	}
}

// An output is where a command's result will go.
type output struct {
	console
	format string
	paths  []string
	table  func(w io.Writer, f *results.File, colour bool) error
}

// output checks every destination, so that no run is made in vain.
func (l commandLine) output(c console, inputs ...string) (o output, err error) {
	o = output{console: c, paths: l.given["out"], table: report.Table}
	if o.format, err = l.choice("format", formats); err != nil {
		return o, err
	}
	for _, path := range o.paths {
		if rendererFor(path) == nil {
			return o, fmt.Errorf("--out %q: the name must end in one of %s", path, extensions())
		}
		if err := outfile.Check(path); err != nil {
			return o, fmt.Errorf("--out %q: cannot be written: %w; name a file in a folder that exists and is writable", path, err)
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, path) }) {
			return o, fmt.Errorf("--out %q: it is also an input, and would be lost; choose another name", path)
		}
	}
	return o, nil
}

func sameFile(a, b string) bool {
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return os.SameFile(x, y)
}

func rendererFor(path string) renderer { return byExtension[strings.ToLower(filepath.Ext(path))] }

// write saves the files first, since a closed pipe on stdout ends the process.
func (o output) write(f *results.File) error {
	var errs []error
	for _, path := range o.paths {
		if err := outfile.Write(path, func(w io.Writer) error { return rendererFor(path)(w, f) }); err != nil {
			errs = append(errs, fmt.Errorf("--out %q: %w", path, err))
		}
	}
	switch o.format {
	case "table":
		errs = append(errs, o.table(o.stdout, f, o.colour()))
	case "markdown":
		errs = append(errs, report.Markdown(o.stdout, f))
	case "csv":
		errs = append(errs, report.CSV(o.stdout, f))
	case "json":
		errs = append(errs, f.Write(o.stdout))
	}
	o.warn(report.Warnings(f), o.format == "table" || o.format == "markdown")
	return errors.Join(errs...)
}

// finish writes what was measured, even if the runs ended in an error, and
// returns the command's exit.
func (o output) finish(ctx context.Context, f *results.File, err error) error {
	o.status("")
	if len(f.Runs) > 0 {
		err = errors.Join(err, o.write(f))
	}
	switch status := f.Status(); {
	case ctx.Err() != nil:
		return exit{exitInterrupted, err}
	case fault.IsUsage(err) && len(f.Runs) == 0:
		return err
	case status == results.Failed:
		return exit{exitFailed, err}
	case status == results.Inconclusive || err != nil:
		return exit{exitUnmeasured, err}
	}
	return nil
}
