// The route is in the URL's fragment, as in #teamId=acme&documentId=7.
import { makeVar } from '@apollo/client';
import { useReactiveVar } from '@apollo/client/react';

type Route = { page?: 'friends' | 'security' | 'newTeam'; teamId?: string; documentId?: string };

const parseRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const routeVar = makeVar(parseRoute());
addEventListener('hashchange', () => routeVar(parseRoute()));

export const useRoute = () => useReactiveVar(routeVar);
export const buildHref = (route: Route) => `#${new URLSearchParams(route)}`;
export const navigateTo = (route: Route) => location.assign(buildHref(route));
