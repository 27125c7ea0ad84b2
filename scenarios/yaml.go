package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 1 << 20

// A setting is one key of a scenario file, with its values as they were typed.
type setting struct {
	name   string
	values []string
	place  string
}

const fileForm = "a scenario file is UTF-8 text with lines such as `rate: 2000`; `cacheload scenarios show steady` prints one"

func readSettings(path string, r io.Reader) ([]setting, error) {
	root, err := readDocument(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, fileForm)
	}
	var settings []setting
	for pair := range slices.Chunk(root.Content, 2) {
		s := setting{name: pair[0].Value, place: fmt.Sprintf("%s:%d", path, pair[0].Line)}
		if i := slices.IndexFunc(settings, func(other setting) bool { return other.name == s.name }); i >= 0 {
			return nil, fmt.Errorf("%s: %s is already set at %s; keep one, or write several values as a list", s.place, s.name, settings[i].place)
		}
		items := []*yaml.Node{followAlias(pair[1])}
		if items[0].Kind == yaml.SequenceNode {
			items = items[0].Content
		}
		for _, item := range items {
			text, err := s.textOf(followAlias(item))
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %s %w", path, item.Line, s.name, err)
			}
			s.values = append(s.values, text)
		}
		settings = append(settings, s)
	}
	return settings, nil
}

func (s setting) textOf(item *yaml.Node) (string, error) {
	switch {
	case item.Kind == yaml.ScalarNode:
		return item.Value, nil
	case s.name == "events" || s.name == "classes":
		r, err := mappingOf(item)
		return r.String(), err
	}
	return "", errors.New("must have a plain value or a list of them; only events and classes are nested")
}

func followAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// readDocument returns the one mapping that a file holds.
func readDocument(r io.Reader) (*yaml.Node, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, errors.New("it is over the limit of 1 MiB")
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("it has no settings")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d begins a second document", document.Line)
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, fmt.Errorf("line %d is not a key, a colon, a space and a value", document.Content[0].Line)
		default:
			root = document.Content[0]
		}
	}
}
