package main

import (
	_ "embed"
	"errors"
	"path/filepath"
	"text/template"

	"github.com/99designs/gqlgen/codegen"
	"github.com/99designs/gqlgen/codegen/templates"
)

var (
	//go:embed fastjson.gotpl
	fastJSONTemplate string
	//go:embed plan.gotpl
	planTemplate string
)

// fastPathPlugin generates the code for packages fastjson and plan, in the package of gqlgen's
// executor, which it does not modify.
type fastPathPlugin struct{}

// templateData is the input of both templates.
type templateData struct {
	Objects, Inputs codegen.Objects
	// AbstractTypeMembers are the objects that implement an interface or belong to a union.
	AbstractTypeMembers codegen.Objects
	// HasQueryDirectives is true if the schema declares a directive that a client can apply
	// to a field. Only gqlgen can run it.
	HasQueryDirectives bool
}

func (fastPathPlugin) Name() string { return "fastpath" }

func (fastPathPlugin) GenerateCode(data *codegen.Data) error {
	isExecuted := func(directive string) bool { return data.AllDirectives[directive] != nil }
	if err := checkInterfaceDirectives(data.Schema, isExecuted); err != nil {
		return err
	}
	input := templateData{Inputs: data.Inputs, HasQueryDirectives: len(data.AllDirectives.LocationDirectives("FIELD")) > 0}
	for _, object := range data.Objects {
		if !object.BuiltIn && !object.Stream {
			input.Objects = append(input.Objects, object)
		}
		if len(object.Implements) > 0 {
			input.AbstractTypeMembers = append(input.AbstractTypeMembers, object)
		}
	}
	decoder := decodeEmitter{data.Inputs}
	funcs := template.FuncMap{
		"emitResult": emitResult, "emitField": emitField, "listResultWriters": listResultWriters, "nameResultWriter": nameResultWriter,
		"emitResolve": decoder.emitResolve, "emitInput": decoder.emitInput,
	}
	renderFile := func(filename, text string) error {
		return templates.Render(templates.Options{
			PackageName:     data.Config.Exec.Package,
			Filename:        filepath.Join(data.Config.Exec.Dir(), filename),
			Template:        text,
			Data:            input,
			Funcs:           funcs,
			GeneratedHeader: true,
			Packages:        data.Config.Packages,
		})
	}
	return errors.Join(renderFile("fastjson.go", fastJSONTemplate), renderFile("plan.go", planTemplate))
}
