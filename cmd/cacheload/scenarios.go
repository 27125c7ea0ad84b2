package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cacheload/cacheload/scenarios"
)

var scenariosUsage = usage{
	name: "scenarios", operands: "[show NAME]",
	about: "Lists the built-in scenarios, or prints one as a file to copy and edit.",
	examples: `
  cacheload scenarios
  cacheload scenarios show hot-key > mine.yaml
  cacheload run --scenario mine.yaml`,
}

func scenariosCommand(c console, args []string) error {
	line, err := scenariosUsage.parse(c, args)
	if err != nil {
		return err
	}
	var text string
	switch operands := line.operands; {
	case len(operands) == 0:
		text, err = listScenarios()
	case len(operands) == 2 && operands[0] == "show":
		text, err = scenarios.Source(operands[1])
	default:
		err = errors.New("scenarios takes no arguments, or `show NAME` with one of " + strings.Join(scenarios.Names(), ", "))
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.stdout, text)
	return err
}

func listScenarios() (string, error) {
	var list strings.Builder
	for _, name := range scenarios.Names() {
		source, err := scenarios.Source(name)
		if err != nil {
			return "", err
		}
		summary, _, _ := strings.Cut(strings.TrimPrefix(source, "# "), "\n")
		fmt.Fprintf(&list, "%-16s%s\n", name, summary)
	}
	return list.String(), nil
}
