package store

import (
	"encoding/binary"
	"strconv"
	"time"
)

// On a server, a value begins with its Entry: the state, and six 64-bit numbers.
const headerSize = 1 + 6*8

func appendHeader(b []byte, e *Entry) []byte {
	b = append(b, byte(e.State))
	for _, n := range [...]int64{int64(e.Expiry), int64(e.LoadTime), int64(e.Written), int64(e.Version), e.Claimant, int64(e.ClaimEnds)} {
		b = binary.BigEndian.AppendUint64(b, uint64(n))
	}
	return b
}

func readHeader(b []byte) Entry {
	at := func(i int) time.Duration { return time.Duration(binary.BigEndian.Uint64(b[1+8*i:])) }
	return Entry{State(b[0]), at(0), at(1), at(2), uint64(at(3)), int64(at(4)), at(5)}
}

var suffixes = [...]string{Data: "", Lock: ":lock", RefreshLock: ":refresh"}

func (k Key) name(prefix string) string {
	b := append(make([]byte, 0, 64), prefix...)
	b = strconv.AppendUint(append(strconv.AppendUint(b, k.space(), 10), ':'), k.id(), 10)
	return string(append(b, suffixes[k.use()]...))
}
