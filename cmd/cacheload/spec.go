package main

import (
	"slices"
	"strings"

	"github.com/cacheload/cacheload/scenarios"
)

// specFlags returns --scenario and the flag of every option.
func specFlags() []scenarios.Option {
	return slices.Insert(scenarios.Options(), 0, scenarios.Option{
		Name: "scenario", Arg: "NAME|FILE", Default: "steady", Group: "Scenario",
		Help: strings.Join(scenarios.Names(), ", ") + ", or a YAML file",
	})
}

// spec lays the flags over the scenario.
func (l commandLine) spec() (scenarios.Spec, error) {
	s, err := scenarios.Load(l.value("scenario"))
	if err != nil {
		return s, err
	}
	for _, o := range scenarios.Options() {
		if values := l.given[o.Name]; len(values) > 0 {
			if !o.List {
				values = values[len(values)-1:]
			}
			if err := s.Set(o.Name, values...); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}
