package cacheaside

import (
	"math"
	"time"

	"github.com/cacheload/cacheload/internal/draw"
	"github.com/cacheload/cacheload/internal/store"
	"github.com/cacheload/cacheload/target"
)

// xfetch refreshes an entry when now − delta·beta·ln(u) ≥ expiry, where delta is
// the time its last load took (Vattani, Chierichetti and Lowenstein, 2015). The
// request that refreshes waits for the load, and the others go on hitting.
func xfetch(a *App) {
	draws := draw.New(a.Seed, draw.XFetch)
	a.refreshEarly = func(req target.Request, e store.Entry, now time.Duration) bool {
		return -float64(e.LoadTime)*a.XFetchBeta*math.Log(draws.Float(uint64(req.Index))) >= float64(e.Expiry-now)
	}
}
