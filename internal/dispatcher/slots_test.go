package dispatcher

import (
	"context"
	"errors"
	"testing"
	"time"

	"acsd/internal/value"
)

func gives(text string) Work {
	return func(context.Context) (value.Value, error) { return value.String(text), nil }
}

func TestWorkThatOverstaysKeepsItsSlotAndItsResultGoesNowhere(t *testing.T) {
	slots, finish, told := NewSlots(1, 1), make(chan struct{}), make(chan error, 1)
	soon, late := func() time.Time { return time.Now().Add(10 * time.Millisecond) }, time.Now().Add(time.Hour)
	_, err := slots.Run(t.Context(), soon(), func(ctx context.Context) (value.Value, error) {
		<-finish
		told <- ctx.Err()
		return value.String("stale"), nil
	})
	if !errors.Is(err, context.DeadlineExceeded) || slots.InUse() != 1 {
		t.Errorf("got %v with %d slots in use", err, slots.InUse())
	}
	if _, err := slots.Run(t.Context(), soon(), gives("unreached")); !errors.Is(err, ErrBusy) {
		t.Errorf("with the slot taken: %v", err)
	}
	if close(finish); <-told == nil {
		t.Error("the work was not told to stop")
	}
	for range 100 {
		if got, err := slots.Run(t.Context(), late, gives("fresh")); got.Str() != "fresh" {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}
