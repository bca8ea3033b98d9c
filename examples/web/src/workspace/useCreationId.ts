import { useState } from 'react';

// Returns a function that gives the ID for a new resource with a name. A retry gets the same ID, so it cannot create
// a second resource. Another name gets another ID, so it cannot overwrite a resource whose response was lost.
export function useCreationId() {
  const [idsByName] = useState(() => new Map<string, string>());
  return (name: string) => {
    if (!idsByName.has(name)) idsByName.set(name, crypto.randomUUID());
    return idsByName.get(name)!;
  };
}
