package plugin

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Percent is a flag of 0 to Most percent.
type Percent struct {
	Percent, Most float64
	Given         bool
}

// Share is the value as a fraction.
func (p *Percent) Share() float64 { return p.Percent / 100 }

func (p *Percent) String() string { return figure.Format(p.Percent) }

// Type names the flag's value in help.
func (*Percent) Type() string { return "percent" }

// Set takes a number, with or without its sign.
func (p *Percent) Set(text string) (err error) {
	if p.Percent, err = strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err != nil || !(p.Percent >= 0 && p.Percent <= p.Most) {
		return fmt.Errorf("write a percentage from 0 to %v, such as 0.5", p.Most)
	}
	p.Given = true
	return nil
}

// Amount is a flag of a quantity above 0. It is 0 until it is set.
type Amount float64

func (a *Amount) String() string { return figure.Format(float64(*a)) }

// Type names the flag's value in help.
func (*Amount) Type() string { return "quantity" }

// Set takes a Kubernetes quantity.
func (a *Amount) Set(text string) error {
	quantity, valid := figure.ParseQuantity(text)
	if *a = Amount(figure.Float(quantity)); !valid || *a <= 0 || *a > 1e30 {
		return errors.New("write a quantity above 0, such as 100, 0.5 or 2Mi")
	}
	return nil
}
