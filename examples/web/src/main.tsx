import { ApolloProvider } from '@apollo/client/react';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './App';
import { client } from './client';
import { ignoreRepeatedActivation } from './ui/activation';
import { restoreLostFocus } from './ui/focus';
import './style.css';

ignoreRepeatedActivation();
restoreLostFocus();

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <ApolloProvider client={client}>
      <App />
    </ApolloProvider>
  </StrictMode>,
);
