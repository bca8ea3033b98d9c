# The image does not include Redis, so FOYER_REDIS_URL is required; see packaging/compose.yaml.
FROM node:26 AS graphiql
COPY internal/web/graphiql /graphiql
RUN sh /graphiql/fetch.sh

FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=graphiql /graphiql/static internal/web/graphiql/static
RUN CGO_ENABLED=0 go build -trimpath -o /foyer .

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /foyer /usr/bin/foyer
WORKDIR /home/nonroot
ENV FOYER_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/usr/bin/foyer"]
