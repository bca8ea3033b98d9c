// Command baseline is the conventional implementation that Foyer is compared with: stock
// gqlgen with a query cache, and pipelined Redis commands. It verifies no passwords and
// enforces no limits, so use it only for benchmarks.
package main

//go:generate go tool gqlgen generate

import (
	"context"
	"flag"
	"log"
	"net/http"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/redis/go-redis/v9"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/bench/baseline/generated"
)

type tokenKey struct{}

func main() {
	listen := flag.String("listen", "127.0.0.1:8082", "address to listen on")
	redisURL := flag.String("redis-url", "", "URL of the Redis server")
	allowedOrigins := flag.String("allowed-origins", "", "comma-separated origins that get CORS headers")
	flag.Parse()
	options, err := redis.ParseURL(*redisURL)
	if err != nil {
		log.Fatal(err)
	}
	options.PoolSize = 64 // so that no request waits for a connection

	server := handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: resolver{redis.NewClient(options)}}))
	server.AddTransport(transport.POST{})
	server.SetQueryCache(lru.New[*ast.QueryDocument](1000))
	origins := strings.Split(*allowedOrigins, ",")
	log.Fatal(http.ListenAndServe(*listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if cookie, err := r.Cookie("foyer_session"); err == nil {
			token = cookie.Value
		}
		if origin := r.Header.Get("Origin"); origin != "" && slices.Contains(origins, origin) {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Credentials", "true")
			w.Header().Set("Vary", "Origin")
		}
		server.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), tokenKey{}, token)))
	})))
}
