import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.*;

/** Lucene's side of the text suite: one command a line on stdin, one answer a line on stdout. */
public class Driver {
  static IndexSearcher searcher;
  static List<Query> queries;
  static int k; // 0 counts the matches

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] a = line.split("\t");
      System.out.println(switch (a[0]) {
        case "index" -> Indexer.index(new WhitespaceAnalyzer(), Path.of(a[1]), Path.of(a[2]), Boolean.parseBoolean(a[3]));
        case "open" -> open(Path.of(a[1]));
        case "load" -> load(Path.of(a[1]), a[2], Integer.parseInt(a[3]), Integer.parseInt(a[4]));
        case "results" -> results();
        case "time" -> time(Integer.parseInt(a[1]));
        default -> throw new IllegalArgumentException(line);
      });
    }
  }

  static String open(Path folder) throws IOException {
    searcher = new IndexSearcher(DirectoryReader.open(new MMapDirectory(folder)));
    searcher.setQueryCache(null);
    return "ok";
  }

  /** Builds a query from each line of terms. With oneIn above 1, a filter keeps that share of documents. */
  static String load(Path file, String kind, int top, int oneIn) throws IOException {
    k = top;
    queries = new ArrayList<>();
    Query filter = oneIn > 1 ? new CachedFilter(searcher.getIndexReader().maxDoc(), oneIn) : null;
    for (String line : Files.readAllLines(file)) {
      String[] terms = line.split(" ");
      var words = new BooleanQuery.Builder();
      for (String term : terms) {
        words.add(new TermQuery(new Term("body", term)), kind.equals("and") ? BooleanClause.Occur.MUST : BooleanClause.Occur.SHOULD);
      }
      Query query = kind.equals("phrase") ? new PhraseQuery("body", terms) : words.build();
      if (filter != null) {
        query = new BooleanQuery.Builder().add(query, BooleanClause.Occur.MUST).add(filter, BooleanClause.Occur.FILTER).build();
      }
      queries.add(searcher.rewrite(query));
    }
    return "ok";
  }

  static ScoreDoc[] top(Query query) throws IOException {
    return searcher.search(query, new TopScoreDocCollectorManager(k, k)).scoreDocs;
  }

  /** Answers with each query's count, or its documents and score bits. */
  static String results() throws IOException {
    var out = new StringBuilder();
    for (Query query : queries) {
      if (k == 0) {
        out.append(searcher.count(query));
      } else {
        for (ScoreDoc hit : top(query)) out.append(hit.doc).append(':').append(Float.floatToIntBits(hit.score)).append(' ');
      }
      out.append(';');
    }
    return out.toString();
  }

  /** Runs all queries some times over. Answers with the CPU time, and a sum that keeps the work alive. */
  static String time(int passes) throws IOException {
    long found = 0, start = Indexer.cpuNanos();
    for (int i = 0; i < passes; i++) {
      for (Query query : queries) found += k == 0 ? searcher.count(query) : top(query).length;
    }
    return (Indexer.cpuNanos() - start) + " " + found;
  }

  /** A filter that is already a bitset, as it would be in Lucene's query cache. */
  static final class CachedFilter extends Query {
    final FixedBitSet bits;
    final int size;

    CachedFilter(int docs, int oneIn) {
      bits = new FixedBitSet(docs);
      for (int doc = 0; doc < docs; doc += oneIn) bits.set(doc);
      size = bits.cardinality();
    }

    @Override public Weight createWeight(IndexSearcher searcher, ScoreMode mode, float boost) {
      return new ConstantScoreWeight(this, boost) {
        @Override public ScorerSupplier scorerSupplier(LeafReaderContext leaf) {
          return ConstantScoreScorerSupplier.fromIterator(new BitSetIterator(bits, size), score(), mode, bits.length());
        }

        @Override public boolean isCacheable(LeafReaderContext leaf) { return false; }
      };
    }

    @Override public void visit(QueryVisitor visitor) { visitor.visitLeaf(this); }
    @Override public String toString(String field) { return "filter"; }
    @Override public boolean equals(Object other) { return this == other; }
    @Override public int hashCode() { return size; }
  }
}
