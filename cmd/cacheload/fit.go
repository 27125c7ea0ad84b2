package main

import (
	"encoding/json"
	"errors"

	"github.com/cacheload/cacheload/internal/keylog"
	"github.com/cacheload/cacheload/internal/report"
	"github.com/cacheload/cacheload/scenarios"
)

var fitUsage = usage{
	name: "fit", operands: "LOG...",
	about: "Estimates the Zipf alpha and the number of keys behind a log. A log has one key a line, or is an " +
		"Apache or nginx access log, plain or gzip. With - or no LOG it reads stdin.",
	examples: `
  cacheload fit access.log access.log.2.gz
  cut -f3 requests.tsv | cacheload fit --format json`,
	flags: []scenarios.Option{
		{Name: "log-format", Arg: "NAME", Default: string(keylog.Auto), Group: "Input", Help: keylog.FormatHelp},
		{Name: "format", Arg: "NAME", Default: "table", Group: "Output", Help: "table or json"},
	},
}

func fitCommand(c console, args []string) error {
	line, err := fitUsage.parse(c, args)
	if err != nil {
		return err
	}
	logFormat, badLogFormat := line.choice("log-format", keylog.Formats())
	format, badFormat := line.choice("format", []string{"table", "json"})
	if err := errors.Join(badLogFormat, badFormat); err != nil {
		return err
	}
	logs := line.operands
	if len(logs) == 0 {
		if isTerminal(c.stdin) {
			return errors.New("fit: name a log, or pipe one in")
		}
		logs = []string{"-"}
	}
	summary, err := keylog.Summarise(logs, keylog.Format(logFormat), c.stdin)
	if err != nil {
		return err
	}
	defer c.warn(summary.Warnings, format == "table")
	if format == "table" {
		return report.Fit(c.stdout, summary, c.colour())
	}
	e := json.NewEncoder(c.stdout)
	e.SetIndent("", " ")
	return e.Encode(summary)
}
