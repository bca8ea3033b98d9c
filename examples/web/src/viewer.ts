import { graphql } from './gql';
import type { MeQuery } from './gql/graphql';

export const ME = graphql(`query Me { me { id username displayName email emailVerified teams { id name role } } }`);

export type Me = NonNullable<MeQuery['me']>;
export type Team = NonNullable<Me['teams']>[number];
