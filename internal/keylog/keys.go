package keylog

import (
	"cmp"
	"slices"
)

// An ID numbers a key, from 0, in the order that keys were first seen.
type ID = uint32

// Keys counts the requests for each key. The zero value is empty.
type Keys struct {
	ids    map[string]ID
	Names  []string // by ID
	Counts []int64
}

// Add counts a request.
func (k *Keys) Add(key []byte) ID {
	id, seen := k.ids[string(key)]
	if !seen {
		if k.ids == nil {
			k.ids = map[string]ID{}
		}
		name := string(key)
		id, k.Names, k.Counts = ID(len(k.Names)), append(k.Names, name), append(k.Counts, 0)
		k.ids[name] = id
	}
	k.Counts[id]++
	return id
}

// Ranked returns the IDs, the most requested first. Ties go to the first seen.
func (k *Keys) Ranked() []ID {
	ids := make([]ID, len(k.Counts))
	for i := range ids {
		ids[i] = ID(i)
	}
	slices.SortFunc(ids, func(a, b ID) int { return cmp.Or(cmp.Compare(k.Counts[b], k.Counts[a]), cmp.Compare(a, b)) })
	return ids
}
