package dryrun

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

const csvFormat = "csv"

type listOptions struct {
	selection
	output    string
	noHeaders bool
}

func newListCommand(env plugin.Environment) *cobra.Command {
	var options listOptions
	command := &cobra.Command{
		Use:   "list [NAME...]",
		Short: "Show which WPAs are in dry-run mode",
		Example: `  # The WPAs of one namespace
  kubectl wpa dry-run list -n shop

  # Save the mode of every WPA, for revert
  kubectl wpa dry-run list -A -o csv > saved.csv`,
		RunE: func(command *cobra.Command, names []string) error {
			options.names = names
			return options.run(command.Context(), env)
		},
	}
	options.addFlags(command.Flags())
	command.Flags().StringVarP(&options.output, "output", "o", "", "csv, or the WPAs themselves as json, yaml, name, jsonpath=... or go-template=...")
	command.Flags().BoolVar(&options.noHeaders, "no-headers", false, "Leave out the table's header")
	return command
}

func (o *listOptions) run(ctx context.Context, env plugin.Environment) error {
	if err := o.validate(); err != nil {
		return err
	}
	write, err := o.writer()
	if err != nil {
		return err
	}
	cluster, err := env.Connect()
	if err != nil {
		return err
	}
	wpas, err := o.find(ctx, cluster)
	if err != nil {
		return err
	}
	if len(wpas) == 0 {
		fmt.Fprintln(env.ErrOut, o.nothingFound(cluster))
	}
	return write(env.Out, wpas)
}

func (o *listOptions) writer() (func(io.Writer, []unstructured.Unstructured) error, error) {
	switch o.output {
	case "", "wide":
		return o.writeTable, nil
	case csvFormat:
		return writeCSV, nil
	}
	formats := genericclioptions.NewPrintFlags("").WithDefaultOutput(o.output)
	printer, err := formats.ToPrinter()
	if genericclioptions.IsNoCompatiblePrinterError(err) {
		return nil, fmt.Errorf("--output %q is not one of %s, %s", o.output, csvFormat, strings.Join(formats.AllowedFormats(), ", "))
	}
	return func(out io.Writer, wpas []unstructured.Unstructured) error {
		if len(o.names) == 1 {
			return printer.PrintObj(&wpas[0], out)
		}
		list := &unstructured.UnstructuredList{Items: wpas}
		list.SetAPIVersion("v1")
		list.SetKind("List")
		return printer.PrintObj(list, out)
	}, err
}

func (o *listOptions) writeTable(out io.Writer, wpas []unstructured.Unstructured) error {
	table := &metav1.Table{ColumnDefinitions: []metav1.TableColumnDefinition{{Name: "Name"}, {Name: "Dry-run"}}}
	for i := range wpas {
		row := metav1.TableRow{Cells: []any{wpas[i].GetName(), modeOf(&wpas[i]).String()}}
		row.Object.Object = &wpas[i]
		table.Rows = append(table.Rows, row)
	}
	return printers.NewTablePrinter(printers.PrintOptions{NoHeaders: o.noHeaders, WithNamespace: o.allNamespaces}).PrintObj(table, out)
}

// writeCSV writes no header, so that Datadog's plugin can read the file too.
func writeCSV(out io.Writer, wpas []unstructured.Unstructured) error {
	rows := make([][]string, len(wpas))
	for i := range wpas {
		rows[i] = []string{wpas[i].GetNamespace(), wpas[i].GetName(), modeOf(&wpas[i]).String()}
	}
	return csv.NewWriter(out).WriteAll(rows)
}
