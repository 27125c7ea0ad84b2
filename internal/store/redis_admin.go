package store

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cacheload/cacheload/internal/fault"
)

const (
	// warmLimit bounds a warm-up. Time zero is not yet known when its keys are
	// written, so Redis is told to keep them this much longer.
	warmLimit     = 10 * time.Minute
	warmBatchWait = 10 * time.Second
	cleanUpWait   = 2 * time.Second
	batchKeys     = 500
	batchBytes    = 1 << 20
)

// Warm writes entries before time zero, and fails if any is refused.
func (r *Redis) Warm(ctx context.Context, entries iter.Seq2[uint64, Entry]) error {
	ctx, cancel := context.WithTimeout(ctx, warmLimit)
	defer cancel()
	pipe, size := r.admin.Pipeline(), headerSize+r.config.ValueSize
	for key, e := range entries {
		value := make([]byte, size)
		encode(value, key, e)
		pipe.Set(ctx, r.name(key), value, r.lifetime(e, -warmLimit))
		if pipe.Len() >= batchKeys || pipe.Len()*size >= batchBytes {
			if err := flushWarm(ctx, pipe); err != nil {
				return err
			}
		}
	}
	return flushWarm(ctx, pipe)
}

func flushWarm(ctx context.Context, pipe redis.Pipeliner) error {
	ctx, cancel := context.WithTimeout(ctx, warmBatchWait)
	defer cancel()
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("the warm-up could not be written to Redis: %s. Use a writable server with room for it "+
			"(maxmemory, proto-max-bulk-len), or lower --keys or --value-size", fault.Cause(redisFault(err)))
	}
	return nil
}

// Close removes the store's keys and disconnects. Its error says what was left.
func (r *Redis) Close(ctx context.Context) error {
	defer r.disconnect()
	_ = r.client.Close() // first, so that no write follows the sweep
	for cursor := uint64(0); ; {
		next, err := r.sweep(ctx, cursor)
		if err != nil {
			return fmt.Errorf("the keys under %s could not be removed from Redis (%s); they expire by themselves within %.0f minutes",
				r.prefix, fault.Cause(redisFault(err)), (warmLimit + afterRun).Minutes())
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

func (r *Redis) sweep(ctx context.Context, cursor uint64) (next uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpWait)
	defer cancel()
	keys, next, err := r.admin.Scan(ctx, cursor, r.prefix+"*", batchKeys).Result()
	if err == nil && len(keys) > 0 {
		err = r.admin.Unlink(ctx, keys...).Err()
	}
	return next, err
}
