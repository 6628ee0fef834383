import "graphiql/style.css";
import "./console.css";
import { useEditorContext } from "@graphiql/react";
import { GraphiQL, type GraphiQLProps } from "graphiql";
import { type ReactNode, useEffect, useState } from "react";
import { send } from "../../api/client";
import { PageHead } from "../../components/layout";
import { useParams } from "../../lib/urls";
import { useTheme } from "../../shell/theme";
import { allowGraphiqlHtml, memoryStorage } from "./confinement";

const SAMPLE = {
  query: `query ($first: Int!) {
  datasets(first: $first) {
    nodes { namespace name owners }
  }
}`,
  variables: '{ "first": 3 }',
};

const fetcher: GraphiQLProps["fetcher"] = async (question) => (await send("/graphql", question)).json();

allowGraphiqlHtml();

/** A query from a link is only shown. It runs when the person says so. */
export default function ConsoleView(): ReactNode {
  const [params] = useParams();
  const [opening] = useState(() => {
    const query = params.get("query");
    return query === null ? SAMPLE : { query, variables: params.get("variables") ?? "" };
  });
  return (
    <>
      <PageHead title="API console" about={`GraphQL at ${location.origin}/graphql`} />
      <GraphiQL
        {...opening}
        fetcher={fetcher}
        storage={memoryStorage}
        forcedTheme={useTheme()}
        defaultEditorToolsVisibility="variables"
        isHeadersEditorEnabled={false}
        shouldPersistHeaders={false}
      >
        <EditorsForKeyboards />
        <EditorsInUrl />
      </GraphiQL>
    </>
  );
}

/** As they come, the editors have no names, and keep the Tab key for indenting, so there is no way out of them. */
function EditorsForKeyboards(): null {
  const { queryEditor, variableEditor, responseEditor } = useEditorContext({ nonNull: true });
  useEffect(() => {
    const editors = { Query: queryEditor, Variables: variableEditor, Answer: responseEditor };
    for (const [label, editor] of Object.entries(editors)) {
      editor?.setOption("screenReaderLabel", label);
      editor?.setOption("lineWrapping", true);
      editor?.getScrollerElement().setAttribute("tabindex", "0");
      editor?.addKeyMap({ Tab: false, "Shift-Tab": false });
    }
  }, [queryEditor, variableEditor, responseEditor]);
  return null;
}

function EditorsInUrl(): null {
  const [, setParams] = useParams();
  const { tabs, activeTabIndex } = useEditorContext({ nonNull: true });
  const { query, variables } = tabs[activeTabIndex] ?? {};
  useEffect(() => setParams({ query, variables: variables || null }, { replace: true }), [query, variables, setParams]);
  return null;
}
