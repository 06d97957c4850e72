package a2a

import (
	"errors"
	"fmt"
	"time"

	"belay/internal/service"
)

// named finds the task that the params name. The methods here have the same names in 0.3 and
// in the early version, so the task says which of the two its caller speaks.
func (c *call) named() (service.Task, view, error) {
	var p struct {
		ID            string
		HistoryLength *int
	}
	if err := service.Decode(c.params, &p); err != nil {
		return service.Task{}, view{}, err
	}
	if p.ID == "" {
		return service.Task{}, view{}, invalid("params.id must name a task")
	}
	v, err := c.view(p.HistoryLength)
	if err != nil {
		return service.Task{}, v, err
	}
	t, err := c.service.Get(p.ID)
	if t.Early && v.version == v03 {
		v.version = v01
	}
	return t, v, err
}

func (c *call) get() error {
	t, v, err := c.named()
	if err == nil {
		c.answer(v.task(t))
	}
	return err
}

func (c *call) cancel() error {
	t, v, err := c.named()
	if err != nil {
		return err
	}
	t, err = c.service.Cancel(c.r.Context(), t.ID)
	if errors.Is(err, service.ErrFinished) || errors.Is(err, service.ErrAtWork) {
		return fmt.Errorf("%w: %w", errCancel, err)
	}
	if err == nil {
		c.answer(v.task(t))
	}
	return err
}

func (c *call) subscribe() error {
	t, v, err := c.named()
	if errors.Is(err, service.ErrNoTask) && v.version != v10 {
		// Clients before 1.0 read nothing but a stream here.
		stream := service.NewStream(c.w)
		defer stream.Close()
		stream.Send(c.failure(err))
		return nil
	} else if err != nil {
		return err
	}
	m, err := c.service.Watch(t.ID)
	switch {
	case err == nil && v.version == v10:
		c.stream(v, m, service.State.Final)
	case v.version != v10 && (err == nil || errors.Is(err, service.ErrFinished)):
		// Before 1.0, a caller who comes back too late is told how the task ended.
		c.stream(v, m, service.State.Settled)
	default:
		return err
	}
	return nil
}

const (
	usualPage   = 50
	largestPage = 100
)

func (c *call) list() error {
	p := struct {
		ContextID, Status, PageToken string
		PageSize                     int
		HistoryLength                *int
		StatusTimestampAfter         time.Time
		IncludeArtifacts             bool
	}{PageSize: usualPage}
	if err := service.Decode(c.params, &p); err != nil {
		return err
	}
	v, err := c.view(p.HistoryLength)
	if err != nil {
		return err
	}
	if p.PageSize < 1 || p.PageSize > largestPage {
		return invalid("pageSize must be from 1 to %d", largestPage)
	}
	filter := service.Filter{Conversation: p.ContextID, Since: p.StatusTimestampAfter, Size: p.PageSize, After: p.PageToken}
	if filter.State, err = v.stateNamed(p.Status); err != nil {
		return err
	}
	page, err := c.service.List(filter)
	if err != nil {
		return err
	}
	tasks := make([]object, len(page.Tasks))
	for i, t := range page.Tasks {
		if tasks[i] = v.task(t); !p.IncludeArtifacts {
			delete(tasks[i], "artifacts")
		}
	}
	c.answer(object{"tasks": tasks, "nextPageToken": page.Next, "pageSize": p.PageSize, "totalSize": page.Total})
	return nil
}
