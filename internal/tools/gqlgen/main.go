// Command gqlgen runs gqlgen with the plugin that generates the code for packages fastjson and plan.
// Run it with `make generate`.
package main

import (
	"flag"
	"log"

	"github.com/99designs/gqlgen/api"
	"github.com/99designs/gqlgen/codegen/config"
	"github.com/99designs/gqlgen/plugin/stubgen"
)

func main() {
	log.SetFlags(0)
	stubPath := flag.String("stub", "", "also generate resolvers that call function fields, in this `file`, relative to gqlgen.yml")
	flag.Parse()
	plugins := []api.Option{api.AddPlugin(fastPathPlugin{})}
	if *stubPath != "" {
		plugins = append(plugins, api.AddPlugin(stubgen.New(*stubPath, "Stub")))
	}

	// This also changes the working directory to that of gqlgen.yml, to which its paths are relative.
	cfg, err := config.LoadConfigFromDefaultLocations()
	if err != nil {
		log.Fatal(err)
	}
	if err := api.Generate(cfg, plugins...); err != nil {
		log.Fatal(err)
	}
}
